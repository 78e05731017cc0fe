# The food spending example, dressed for a review board.
extends: ../engel/audit.yaml
report:
  out: reports
  about:
    owner: Household economics
    version: "2.1"
    use: Budget standards
  brand:
    organization: Example Institute
    logo: logo.svg
    color: "#0b4f6c"
    notice: For the review board only
  templates: blocks
  conclusion: Return to the owner, and review again once the prescription is applied.
  comments:
    homoscedasticity: Richer households have more choice in what they spend, so this was expected.
  limitations:
    - The households are Belgian and working class, and were surveyed in the 1850s.
  signoff: [Validator, Model owner, Chair of the board]
