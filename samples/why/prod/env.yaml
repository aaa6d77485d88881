# production has its own database, and keeps its logs short
- op: replace
  path: /spec/template/spec/containers/0/env
  value:
  - name: LOG_LEVEL
    value: warn
  - name: DB_HOST
    value: db.example.org
