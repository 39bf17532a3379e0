"""Prints the method and status of each request of each page of a HAR file, as a public parser reads them."""

import json
import sys

from haralyzer import HarParser

pages = HarParser.from_file(sys.argv[1]).pages
print(json.dumps([[entry.request.method, entry.response.status] for page in pages for entry in page.entries if entry.startTime]))
