# `cpack -G DEB` packs the `runtime` component and a systemd service. See docs/guides/installing.md.
set(debian ${PROJECT_SOURCE_DIR}/packaging/debian)

# These go to the system's own folders whatever the prefix, so a plain install leaves them out.
install(FILES ${debian}/afterglow.service DESTINATION /lib/systemd/system
        COMPONENT service EXCLUDE_FROM_ALL)
install(FILES ${debian}/afterglow.default RENAME afterglow DESTINATION /etc/default
        COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_COMPONENTS_ALL runtime service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_PACKAGE_CONTACT
    "Afterglow maintainers <maintainers@users.noreply.afterglow.example>"
    CACHE STRING "The maintainer that the Debian package names")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "history server for Apache Spark applications")
set(CPACK_PACKAGE_DESCRIPTION [[
Afterglow reads Spark's event logs into a persistent store, and answers from
it with web pages, Spark's REST API and a command line.]])
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION utils)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# For S3. dpkg-shlibdeps sees neither a library that is loaded on demand nor the certificates.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "libcurl4, libgssapi-krb5-2, ca-certificates")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA
    ${debian}/conffiles ${debian}/postinst ${debian}/prerm ${debian}/postrm)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
