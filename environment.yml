# Builds Tidemark without root, on any system that conda-forge serves. See docs/install.md.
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
  - libabseil
  - libboost-devel
  - nlohmann_json
  - openssl
  - pugixml
  - rapidcheck
  - simdjson
  - tzdata
  - zlib
