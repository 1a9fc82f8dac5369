version: "2"
linters:
  default: standard
  settings:
    staticcheck:
      dot-import-whitelist:
        # avo's programs are written to read like assembly.
        - github.com/mmcloughlin/avo/build
        - github.com/mmcloughlin/avo/operand
        - github.com/mmcloughlin/avo/reg
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
