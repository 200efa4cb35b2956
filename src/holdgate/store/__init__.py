"""What holdgate keeps: run folders, versions, the record of sides, and the registry."""
