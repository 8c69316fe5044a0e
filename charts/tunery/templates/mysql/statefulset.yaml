{{- define "tunery.mysql.pod" -}}
{{- /* Over TCP, which the server that initialises a new database does not listen on. */}}
{{- $ping := list "sh" "-c" "MYSQL_PWD=$MYSQL_PASSWORD exec mysqladmin --host=127.0.0.1 --user=tunery ping" | toJson -}}
spec:
  terminationGracePeriodSeconds: 60
  containers:
    - name: mysql
      image: {{ quote .Values.mysql.image }}
      args:
        # MySQL initialises only an empty folder, and a new volume may hold lost+found.
        - --datadir=/var/lib/mysql/data
        # Nothing replicates from it, and a binary log would keep a second copy of every point.
        - --skip-log-bin
        - --performance-schema=OFF
        - --mysqlx=OFF
        {{- if .Values.tls.enabled }}
        - --ssl-ca=/var/run/tunery/credentials/ca.crt
        - --ssl-cert=/var/run/tunery/credentials/mysql.crt
        - --ssl-key=/var/run/tunery/credentials/mysql.key
        - --require-secure-transport=ON
        {{- end }}
      env:
        - {name: MYSQL_RANDOM_ROOT_PASSWORD, value: "yes"}
        - {name: MYSQL_INITDB_SKIP_TZINFO, value: "yes"}
        - {name: MYSQL_DATABASE, value: tunery}
        - {name: MYSQL_USER, value: tunery}
        - name: MYSQL_PASSWORD
          valueFrom:
            secretKeyRef: {name: {{ include "tunery.mysql.secret" . | quote }}, key: password}
      ports:
        - {name: mysql, containerPort: 3306}
      # Ten minutes: a first start that is cut short leaves a database that never starts.
      startupProbe:
        exec: {command: {{ $ping }}}
        periodSeconds: 3
        timeoutSeconds: 10
        failureThreshold: 200
      livenessProbe:
        exec: {command: {{ $ping }}}
        periodSeconds: 20
        timeoutSeconds: 10
        failureThreshold: 6
      resources: {{ toJson .Values.mysql.resources }}
      volumeMounts:
        - {name: data, mountPath: /var/lib/mysql}
        - {name: run, mountPath: /var/run/mysqld}
        - {name: tmp, mountPath: /tmp}
        {{- if .Values.tls.enabled }}
        - {name: credentials, mountPath: /var/run/tunery/credentials, readOnly: true}
        {{- end }}
  volumes:
    {{- if .Values.tls.enabled }}
    - {{ include "tunery.credentials" (list . "ca.crt" "mysql.crt" "mysql.key") }}
    {{- end }}
    - {name: run, emptyDir: {}}
    - {name: tmp, emptyDir: {}}
{{- end }}

{{- if .Values.mysql.enabled }}
{{- $component := list . "mysql" }}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "tunery.metadata" $component | nindent 2 }}
spec:
  serviceName: {{ include "tunery.name" . }}-mysql
  # Otherwise a pod that cannot be scheduled is not replaced by the upgrade that fixes it.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      {{- include "tunery.selector" $component | nindent 6 }}
  template:
    {{- include "tunery.pod" (list . "mysql" .Values.mysql) | nindent 4 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.mysql.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests:
            storage: {{ .Values.mysql.storage.size }}
---
apiVersion: v1
kind: Service
metadata:
  {{- include "tunery.metadata" $component | nindent 2 }}
spec:
  selector:
    {{- include "tunery.selector" $component | nindent 4 }}
  ports:
    - {name: mysql, port: 3306}
{{- end }}
