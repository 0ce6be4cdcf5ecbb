version: "2"
run:
  build-tags: [keepsignals]
linters:
  enable: [errorlint, misspell, unconvert, unparam]
  settings:
    errorlint:
      comparison: false # syscall returns bare Errno values
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
