jpdebug: 1
title: '"null" is never null (redpanda-operator)'
story: |
  Wanted: An operator should set retention_bytes to "null" in a broker, once.

  Happened: Every write succeeds, but the operator writes it again, for ever.

  Why: It writes a real null, and then compares that with the string "null".
link: https://github.com/redpanda-data/redpanda-operator/pull/320
via: redpanda-operator-2024
fixed_in: redpanda-operator
schema:
  retention_bytes: {type: integer, nullable: true}
  log_segment_size: {type: integer}
desired:
  retention_bytes: "null"
  log_segment_size: "1.23e+5"
doc:
  retention_bytes: null
  log_segment_size: 123000
