# All of Tunery in Katib's place, on the database that Katib installed. Install it in Katib's namespace.
mysql:
  enabled: false
externalDatabase:
  url: mysql://root@katib-mysql:3306/katib
  passwordSecret: {name: katib-mysql-secrets, key: MYSQL_ROOT_PASSWORD}
