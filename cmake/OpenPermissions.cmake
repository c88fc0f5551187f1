# Run by cpack before it packs, so that the packager's umask does not decide who can use the files.
execute_process(COMMAND chmod -R a+rX,go-w "${CPACK_TEMPORARY_DIRECTORY}" COMMAND_ERROR_IS_FATAL ANY)
