site_name: sqgame
theme:
  name: readthedocs
  highlightjs: false
extra_css:
  - tables.css
markdown_extensions:
  - tables
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      permalink: true
validation:
  anchors: warn
nav:
  - index.md
  - tutorial.md
  - Agents:
      - agents.md
      - learners.md
      - testing.md
  - Shapes:
      - scenarios.md
      - shape-files.md
      - formulas.md
  - Experiments:
      - tournaments.md
      - reports.md
  - Reference:
      - api.md
      - formats.md
      - referee.md
      - scoring.md
  - Theory and results:
      - theory.md
      - rescaled.md
      - performance.md
  - contributing.md
