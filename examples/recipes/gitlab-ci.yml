# In .gitlab-ci.yml, with auditor's source in vendor/auditor.
audit:
  image: python:3.12
  variables:
    GIT_SUBMODULE_STRATEGY: normal
  before_script:
    - pip install ./vendor/auditor
  script:
    - auditor run audit.yaml --policy policy.yaml --out audit-report --format json,html,junit
  artifacts:
    when: always
    paths: [audit-report]
    reports:
      junit: audit-report/junit.xml
