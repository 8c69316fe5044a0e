# A real MySQL that is laid out and started like the official image, for clusters that cannot pull that one.
# The build context holds this folder's files and the micromamba program.
ARG BASE_IMAGE=docker.io/library/debian:12-slim

FROM ${BASE_IMAGE}
COPY micromamba /tmp/
# A test cluster's builder mounts the certificates that its host trusts.
RUN if [ -f /run/host-ca.crt ]; then export MAMBA_SSL_VERIFY=/run/host-ca.crt; fi \
    && /tmp/micromamba create --quiet --yes --root-prefix /tmp/mamba --prefix /opt/mysql \
        --override-channels --channel conda-forge mysql-server=8.4 mysql-client=8.4 \
    && rm -rf /tmp/mamba /tmp/micromamba /opt/mysql/include /opt/mysql/lib/*.a \
    && find /opt/mysql/bin -type f ! -name mysql ! -name mysqld ! -name mysqladmin ! -name mysqldump -delete \
    && groupadd --system --gid 999 mysql && useradd --system --uid 999 --gid 999 mysql \
    && install -d -o mysql -g mysql -m 1777 /var/lib/mysql /var/run/mysqld \
    && mkdir -p /etc/mysql/conf.d
COPY my.cnf /etc/my.cnf
COPY docker-entrypoint.sh /usr/local/bin/
ENV PATH=/opt/mysql/bin:$PATH
ENTRYPOINT ["docker-entrypoint.sh"]
CMD ["mysqld"]
