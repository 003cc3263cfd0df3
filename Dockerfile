# One image for every service and the CLI. The base needs Python 3.11 or later, with venv.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY . .
RUN python3 -m venv /opt/lowtide \
    && /opt/lowtide/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${BASE}
# A new named volume takes its owner from the folder that it is mounted on.
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /var/lib/lowtide lowtide \
    && install -d -o lowtide -g lowtide /var/lib/lowtide /secrets/admin /secrets/database /secrets/broker
COPY --from=build /opt/lowtide /opt/lowtide
COPY deploy/compose/*.py /opt/compose/
ENV PATH=/opt/lowtide/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    LOWTIDE_DATA_DIR=/var/lib/lowtide
# By number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /var/lib/lowtide
CMD ["lowtide", "--help"]
