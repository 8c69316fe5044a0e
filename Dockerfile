# One image runs every Tunery service; its arguments choose which.
#
#   docker build -t tunery .
#   docker build -t tunery-early-stopping --target early-stopping .
#
# BASE_IMAGE needs Python 3.11 or later, with pip and venv.
ARG BASE_IMAGE=docker.io/library/python:3.11-slim

FROM ${BASE_IMAGE} AS requirements
COPY pyproject.toml /
RUN python -c "import tomllib; project = tomllib.load(open('/pyproject.toml', 'rb'))['project']; \
print(*project['dependencies'], *project['optional-dependencies']['rustuna'], sep='\n')" \
    > /requirements.txt

# Rebuilt only when a dependency or its pinned version changes. The libraries' own test suites are left out,
# and the rest is compiled here, since the file system is read-only when it runs.
FROM ${BASE_IMAGE} AS dependencies
COPY --from=requirements /requirements.txt /usr/share/tunery/
COPY constraints.txt /usr/share/tunery/
RUN python -m venv --without-pip /opt/tunery \
    && python -m pip --python /opt/tunery/bin/python install --quiet --no-cache-dir --no-compile \
        --requirement /usr/share/tunery/requirements.txt --constraint /usr/share/tunery/constraints.txt \
    && find /opt/tunery -type d -name tests -prune -exec rm -r {} + \
    && python -m compileall -qq -j 0 /opt/tunery/lib

FROM ${BASE_IMAGE} AS package
RUN python -m venv --without-pip /opt/tunery \
    && python -m pip install --quiet --no-cache-dir --target /opt/hatchling 'hatchling>=1.27'
WORKDIR /src
COPY . .
RUN PYTHONPATH=/opt/hatchling python -m hatchling build --target wheel \
    && python -m pip --python /opt/tunery/bin/python install --quiet --no-deps --no-index dist/*.whl

FROM dependencies AS runtime
COPY --from=package /opt/tunery /opt/tunery
ENV PATH=/opt/tunery/bin:$PATH PYTHONUNBUFFERED=1
USER 65532:65532
ENTRYPOINT ["tunery"]

# Katib starts an early-stopping image without arguments, and calls both images in plain text with no token.
FROM runtime AS early-stopping
CMD ["serve", "early-stopping", "--listen", "0.0.0.0:6788", "--insecure"]

FROM runtime AS tunery
CMD ["serve", "suggestion", "--listen", "0.0.0.0:6789", "--insecure"]
