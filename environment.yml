# Builds Tidemark without root, on Linux. See docs/install.md.
name: tidemark
channels: [conda-forge]
dependencies:
  - gxx>=16
  - cmake>=4.4
  - ninja
  - catch2
  - cli11
  - fmt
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
