"""The health check of a service on the given port, since the image has no curl. It prints what `/readyz` says."""

import sys
from http.client import HTTPConnection

connection = HTTPConnection("127.0.0.1", int(sys.argv[1]), timeout=5)
try:
    connection.request("GET", "/readyz")
    response = connection.getresponse()
except OSError as error:
    sys.exit(f"no answer: {error}")
print(response.read().decode())
sys.exit(0 if response.status == 200 else 1)
