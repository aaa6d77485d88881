title: Why is my value not there?
story: >
  You turned on debug logs, but prod still logs only warnings. To ask why, press Y, type LOG_LEVEL=debug and press Enter.
  Enter on a row of the answer goes to that step. Then ask about METRICS_PORT, which is missing.
build: prod
select: Deployment/web
