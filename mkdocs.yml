site_name: csbench
site_dir: outputs/site
use_directory_urls: false  # The pages then open from the disk, and keep the paths of the files.
hooks: [manual/hooks.py]
theme:
  name: readthedocs
  highlightjs: false
  navigation_depth: 3
extra_css: [manual/style.css]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /results/*/*.md
markdown_extensions:
  - pymdownx.superfences
  - pymdownx.highlight: {noclasses: true}
  - toc: {permalink: true, toc_depth: 3}
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: null
            extensions: [manual/exports.py]
            heading_level: 3
            show_root_heading: true
            show_source: false
            show_bases: false
            separate_signature: true
            merge_init_into_class: true
            members_order: source
            filters: ["!^_", "!^(traits|model)$"]
nav:
  - Home: README.md
  - Tutorials:
      - docs/tutorials/paper.md
      - docs/tutorials/my-data.md
      - docs/tutorials/my-method.md
      - docs/tutorials/sweep.md
      - docs/tutorials/camera.md
      - docs/tutorials/ecg.md
      - docs/tutorials/sensors.md
      - docs/tutorials/filters.md
      - docs/tutorials/mri.md
  - Topics:
      - docs/running.md
      - docs/data.md
      - docs/signals.md
      - docs/whole-signals.md
      - docs/designers.md
      - docs/decoders.md
      - docs/networks.md
      - docs/method.md
      - docs/fair-comparison.md
      - docs/reports.md
      - docs/plugins.md
      - docs/hardware.md
      - docs/adaptive.md
      - docs/mri.md
      - docs/prediction.md
      - docs/deploying.md
  - Results:
      - docs/benchmarks.md
      - docs/reference/measurements.md
      - The paper's claims: results/README.md
  - Reference:
      - docs/reference/api.md
      - docs/reference/config.md
      - docs/reference/formats.md
      - docs/reference/glossary.md
      - docs/architecture.md
      - CHANGELOG.md
