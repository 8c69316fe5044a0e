# Tunery's DB manager under an existing Katib, on the database that Katib installed.
# Install it in Katib's namespace. Katib's controller, CRDs, roles and Services stay as they are.
controller:
  enabled: false
crds:
  install: false
rbac:
  userRoles: false
dbManager:
  katibService: false
mysql:
  enabled: false
externalDatabase:
  url: mysql://root@katib-mysql:3306/katib
  passwordSecret: {name: katib-mysql-secrets, key: MYSQL_ROOT_PASSWORD}
