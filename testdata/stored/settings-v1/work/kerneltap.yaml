probe: off
notebook: {enabled: false, ignore: [no_imports]}
security: {approvalRequired: [nb_capture], redact: true}
