ARG BASE_IMAGE
FROM ${BASE_IMAGE} AS build
RUN python -m venv /opt/venv
RUN /opt/venv/bin/pip install --quiet --no-cache-dir grpcio grpcio-health-checking

FROM ${BASE_IMAGE}
COPY --from=build /opt/venv /opt/venv
COPY server.py client.py /app/
ENV PATH=/opt/venv/bin:$PATH
USER 1000
CMD ["python", "-u", "/app/server.py"]
