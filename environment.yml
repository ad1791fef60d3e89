name: dafcheck
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - hatchling
  - editables
  # Dafny runs on .NET and proves with Z3
  - dotnet-sdk=10
  - libz3=4.16.0
  - pythonnet>=3.0.5
  # the library
  - click>=8.2
  - filelock
  - jinja2
  - markdown-it-py
  - platformdirs
  - psutil
  - pydantic>=2.8
  - pyyaml
  - rich
  # its extras
  - anthropic>=1.4
  - boto3
  - distributed
  - google-auth
  - mcp>=1.28,<2
  - openai>=2.29
  - pyarrow
  - requests
  - starlette>=0.40
  - uvicorn>=0.30
  # tests and checks
  - actionlint
  - datasets
  - hypothesis
  - jsonschema
  - mypy
  - playwright-python
  - pytest
  - pytest-xdist
  - python-build
  - ruff
