# Three instances behind one Service. MySQL, RabbitMQ and the two Secrets must exist; README.md has the commands.
apiVersion: v1
kind: ConfigMap
metadata:
  name: sheetsync
data:
  sync.yaml: |
    # Every instance runs this same file. docs/sync/config.md describes the keys.
    credentials: ${GOOGLE_CREDENTIALS}
    listen: 0.0.0.0:8080
    webhook_secret: ${WEBHOOK_SECRET}
    status_token: ${STATUS_TOKEN}
    broker: ${BROKER_URL}

    syncs:
      # Each visible tab is a sync with a table of its own, and one instance runs them all. The instances share out spreadsheets.
      - spreadsheet: ${SPREADSHEET}
        mysql:
          dsn: ${MYSQL_DSN}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: sheetsync
spec:
  replicas: 3
  selector:
    matchLabels: {app: sheetsync}
  template:
    metadata:
      labels: {app: sheetsync}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        fsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: sheetsync}
      containers:
        - name: sheetsync
          image: YOUR_REGISTRY/sheetsync:0.2.0
          args: [sync, --config, /etc/sheetsync/sync.yaml]
          env:
            - {name: GOOGLE_CREDENTIALS, value: /etc/google/credentials.json}
            - {name: SPREADSHEET, value: "https://docs.google.com/spreadsheets/d/YOUR_SPREADSHEET_ID/edit"}
            - name: MYSQL_DSN
              valueFrom: {secretKeyRef: {name: sheetsync, key: MYSQL_DSN}}
            - name: BROKER_URL
              valueFrom: {secretKeyRef: {name: sheetsync, key: BROKER_URL}}
            - name: WEBHOOK_SECRET
              valueFrom: {secretKeyRef: {name: sheetsync, key: WEBHOOK_SECRET}}
            - name: STATUS_TOKEN
              valueFrom: {secretKeyRef: {name: sheetsync, key: STATUS_TOKEN}}
          ports:
            - {name: http, containerPort: 8080}
          # /healthz answers while the agent runs. A restart would not mend Google, MySQL or the broker, so it does not depend on them.
          readinessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            initialDelaySeconds: 30
            timeoutSeconds: 5
          resources:
            requests: {cpu: 100m, memory: 128Mi}
            limits: {cpu: "1", memory: 512Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: config, mountPath: /etc/sheetsync, readOnly: true}
            - {name: google, mountPath: /etc/google, readOnly: true}
      volumes:
        - name: config
          configMap: {name: sheetsync}
        - name: google
          secret: {secretName: sheetsync-google}
---
apiVersion: v1
kind: Service
metadata:
  name: sheetsync
spec:
  selector: {app: sheetsync}
  ports:
    - {name: http, port: 80, targetPort: http}
