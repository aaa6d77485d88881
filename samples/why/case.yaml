title: Why is my value not there?
story: |
  Wanted: A component sets LOG_LEVEL=debug, so prod should log everything.

  Happened: prod still logs only warnings, and METRICS_PORT is missing.

  Why: Press Y, type LOG_LEVEL=debug and press Enter. Then try METRICS_PORT.
build: prod
select: Deployment/web
