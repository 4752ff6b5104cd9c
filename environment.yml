# Builds Tidemark without root, on Linux. See docs/install.md.
name: tidemark
channels: [conda-forge]
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - catch2
  - cli11
  - fmt
  - howardhinnant_date
  - icu
  - jemalloc
  - jsonschema
  - libabseil
  - libboost-devel
  - nlohmann_json
  - openssl
  - pugixml
  - rapidcheck
  - simdjson
  - tzdata
  - zlib
