resources:
- ../base
components:
- ../components/verbose
patches:
- path: env.yaml
  target: {kind: Deployment, name: web}
replicas:
- name: web
  count: 3
