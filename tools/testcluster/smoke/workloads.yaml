apiVersion: v1
kind: Service
metadata: {name: grpc}
spec: {selector: {app: grpc}, ports: [{name: grpc, port: 6789}, {name: http, port: 8080}]}
---
apiVersion: v1
kind: Pod
metadata: {name: grpc, labels: {app: grpc}}
spec:
  terminationGracePeriodSeconds: 1
  containers:
  - name: grpc
    image: localhost/smoke:1
    imagePullPolicy: Always
    readinessProbe: {grpc: {port: 6789}, periodSeconds: 1}
    resources: {requests: {cpu: 10m}, limits: {cpu: "1", memory: 256Mi}}
  - name: http
    image: localhost/busybox:1
    command: [sh, -c, "echo hello >/tmp/index.html; exec httpd -f -p 8080 -h /tmp"]
---
apiVersion: batch/v1
kind: Job
metadata: {name: client}
spec:
  backoffLimit: 0
  template:
    spec:
      serviceAccountName: reader
      restartPolicy: Never
      volumes:
      - {name: shared, emptyDir: {}}
      - {name: data, persistentVolumeClaim: {claimName: data}}
      initContainers:
      - name: sidecar
        image: localhost/busybox:1
        restartPolicy: Always
        command: [sh, -c, "trap 'cp /shared/out /data; exit' TERM; sleep 3600 & wait"]
        volumeMounts: [{name: shared, mountPath: /shared}, {name: data, mountPath: /data}]
      containers:
      - name: main
        image: localhost/smoke:1
        command: [sh, -c, "python /app/client.py 2>&1 | tee /shared/out"]
        volumeMounts: [{name: shared, mountPath: /shared}]
