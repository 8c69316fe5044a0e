# Release 0.1.0's code on the current image's libraries. The build context is that release's tree.
FROM localhost/tunery:test
USER 0
COPY . /tmp/release
RUN /usr/bin/env -i HOME=/tmp PATH=/usr/local/bin:/usr/bin python3 -m pip --python /opt/tunery/bin/python \
        install --quiet --no-cache-dir --no-compile --constraint /tmp/release/constraints.txt /tmp/release \
    && rm -r /tmp/release
USER 65532:65532
