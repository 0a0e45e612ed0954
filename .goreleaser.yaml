# See docs/install.md. `make release` builds a snapshot.
version: 2
project_name: reins
env: [CGO_ENABLED=0]

before:
  hooks:
    - go run -trimpath ./internal/extras bin/extras
    - tools/notices bin/extras/THIRD-PARTY-NOTICES.txt

builds:
  - main: ./cmd/reins
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags:
      - -s -w -X github.com/reins/reins/internal/cli.release=v{{ .Version }}
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    format_overrides:
      - goos: windows
        formats: [zip]
    wrap_in_directory: true
    # Nothing tells of who built it, or when.
    builds_info: { owner: root, group: root, mode: 0755, mtime: "{{ .CommitDate }}" }
    files:
      - src: LICENSE
        info: &text { owner: root, group: root, mode: 0644, mtime: "{{ .CommitDate }}" }
      - { src: bin/extras/THIRD-PARTY-NOTICES.txt, dst: THIRD-PARTY-NOTICES.txt, info: *text }
      - { src: README.md, info: *text }
      - { src: bin/extras/completions/*, dst: completions, info: *text }
      - { src: bin/extras/reins.1, dst: man/reins.1, info: *text }

checksum:
  name_template: checksums.txt

snapshot:
  version_template: "{{ incpatch .Version }}-snapshot.g{{ .ShortCommit }}"

# The archives stay in dist.
release:
  disable: true
changelog:
  disable: true
