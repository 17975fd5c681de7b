# Set the image and --logs, then: kubectl apply --filename packaging/kubernetes.yaml
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: afterglow-store
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests:
      storage: 20Gi
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: afterglow
spec:
  # A store has one writer, so the old pod must end before the new one starts.
  replicas: 1
  strategy:
    type: Recreate
  selector:
    matchLabels:
      app.kubernetes.io/name: afterglow
  template:
    metadata:
      labels:
        app.kubernetes.io/name: afterglow
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        runAsGroup: 10001
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: afterglow
          image: afterglow:0.1.0
          args:
            - serve
            - --host=0.0.0.0
            - --logs=s3://my-bucket/spark-events
            - --max-store-size=16G
          envFrom:
            # AWS_ACCESS_KEY_ID and the like.
            - secretRef:
                name: afterglow-s3
                optional: true
          ports:
            - name: http
              containerPort: 18080
          # Rebuilding a damaged catalogue delays the first answer.
          startupProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 2
            failureThreshold: 300
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: store
              mountPath: /var/lib/afterglow
      volumes:
        - name: store
          persistentVolumeClaim:
            claimName: afterglow-store
---
apiVersion: v1
kind: Service
metadata:
  name: afterglow
spec:
  selector:
    app.kubernetes.io/name: afterglow
  ports:
    - name: http
      port: 18080
      targetPort: http
