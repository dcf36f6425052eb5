format: 1
workspaceRoot: work
probe: idle
notebook:
  enabled: true
  root: ${SAMPLE_FOLDER}/evidence
  maxBytes: 20000000
  persist: no
  ignore: [no_seed]
security:
  approvalRequired: ['execute_*', save_image]
  autoApprove: [save_image]
  blocked: [{pattern: DROP TABLE, tools: ['execute_*']}, rm -rf]
  redact: false
servers:
  - {url: 'https://hub.example.org/user/ana', token: '${SAMPLE_TOKEN}', caFile: campus.pem}
  - https://lab.example.org
