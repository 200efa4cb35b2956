"""A result document, for people and for other tools: terminal, HTML, Markdown and JUnit."""
