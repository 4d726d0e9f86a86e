# The sidecar in the pod of the application that searches, here Dashboards. The cluster is not touched.
# Needs Kubernetes 1.29 or later. Set the sidecar's image and SHOC_BACKEND, and store the cluster's authority:
#   kubectl create configmap search-ca --from-file=ca.pem
apiVersion: apps/v1
kind: Deployment
metadata:
  name: dashboards
spec:
  replicas: 2
  selector:
    matchLabels:
      app: dashboards
  template:
    metadata:
      labels:
        app: dashboards
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Room for the application to stop, and then for the sidecar's drain_timeout.
      terminationGracePeriodSeconds: 60
      initContainers:
        - name: shoc
          image: shoc-sidecar:0.2.0
          # This makes it a sidecar: it starts before the application and stops after it.
          restartPolicy: Always
          env:
            - name: SHOC_BACKEND
              value: https://opensearch.search.svc:9200
            - name: SHOC_BACKEND_CA_BUNDLE
              value: /etc/search-ca/ca.pem
            # Only this pod can reach it, which is why the probes run inside the container.
            - name: SHOC_HOST
              value: 127.0.0.1
            - name: SHOC_WORKERS
              value: "2"
          startupProbe:
            exec:
              command: [shoc-healthcheck]
            periodSeconds: 2
            timeoutSeconds: 5
            failureThreshold: 30
          livenessProbe:
            exec:
              command: [shoc-healthcheck]
            timeoutSeconds: 5
          readinessProbe:
            exec:
              command: [shoc-healthcheck, ready]
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
            limits:
              memory: 1Gi
          securityContext:
            runAsNonRoot: true
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities:
              drop: [ALL]
            seccompProfile:
              type: RuntimeDefault
          volumeMounts:
            - name: tmp
              mountPath: /tmp
            - name: search-ca
              mountPath: /etc/search-ca
              readOnly: true
      containers:
        - name: dashboards
          image: opensearchproject/opensearch-dashboards:3.5.0
          env:
            # The one change to the application.
            - name: OPENSEARCH_HOSTS
              value: '["http://127.0.0.1:9201"]'
          ports:
            - containerPort: 5601
      volumes:
        - name: tmp
          emptyDir: {}
        - name: search-ca
          configMap:
            name: search-ca
