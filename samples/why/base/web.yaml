apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      containers:
      - name: app
        image: example.org/web:2.1
        env:
        - name: LOG_LEVEL
          value: info
        - name: METRICS_PORT
          value: "9090"
