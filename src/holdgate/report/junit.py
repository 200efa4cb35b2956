"""The verdict as JUnit XML: a test case per rule and per guard."""

from xml.etree import ElementTree

from holdgate.errors import printable
from holdgate.report import wording
from holdgate.store.records.result import Result

# An inconclusive rule blocks, so it must not look like a pass or a skip.
_ELEMENTS = {"fail": "failure", "inconclusive": "error", "skipped": "skipped", "waived": "skipped"}


def render_junit(result: Result) -> str:
    name = f"holdgate.{result.name}"
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(root, "testsuite", name=name)
    for kind, findings in [("rules", result.rules), ("guards", result.guards)]:
        for finding in findings:
            case = ElementTree.SubElement(suite, "testcase", classname=f"{name}.{kind}", name=printable(finding.rule))
            status, reason = wording.status(finding), printable(finding.reason)
            if element := _ELEMENTS.get(status):
                ElementTree.SubElement(case, element, message=reason)
            ElementTree.SubElement(case, "system-out").text = f"{status}: {reason}"
    totals = {"tests": "testcase", "failures": "*/failure", "errors": "*/error", "skipped": "*/skipped"}
    for attribute, path in totals.items():
        suite.set(attribute, str(len(suite.findall(path))))
    ElementTree.indent(root)
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + ElementTree.tostring(root, "unicode") + "\n"
