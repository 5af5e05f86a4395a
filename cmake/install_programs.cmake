# The component `programs`: the server, the command line, their completion and the manual.

block()
  set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME programs)

  install(TARGETS sparsewire)
  if(SPARSEWIRE_CUDA)
    # The server cannot even load without cuSPARSE, which Debian lacks for CUDA 13. With a copy of
    # its own it needs only a driver, and starts on the CPU where there is none.
    set(private_dir ${CMAKE_INSTALL_LIBDIR}/sparsewire)
    file(RELATIVE_PATH from_bin ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
    set_target_properties(sparsewire-server PROPERTIES INSTALL_RPATH $ORIGIN/${from_bin}/sparsewire)
    install(TARGETS sparsewire-server RUNTIME_DEPENDENCY_SET cuda)
    install(RUNTIME_DEPENDENCY_SET cuda DESTINATION ${private_dir}
            PRE_INCLUDE_REGEXES "^lib(cusparse|nvJitLink)\\." PRE_EXCLUDE_REGEXES ".*"
            DIRECTORIES ${CUDAToolkit_LIBRARY_DIR})
  else()
    install(TARGETS sparsewire-server)
  endif()

  # Bash loads a completion by the name of its command.
  foreach(program sparsewire sparsewire-server)
    install(FILES deploy/completion/sparsewire.sh RENAME ${program}
            DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  endforeach()
  install(FILES deploy/completion/sparsewire.zsh RENAME _sparsewire
          DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/vendor-completions)

  install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sparsewire)
  install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sparsewire)
endblock()
