AC_INIT([binlogconv], [1.1.0])
AC_CONFIG_SRCDIR([src/binlogconv.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign no-define subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
dnl Objects are compiled once, for the programs and both libraries.
LT_INIT([pic-only])
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing: install the Debian package pkg-config])])
PKG_INSTALLDIR

dnl BLC_NEED(PREFIX, pkg-config module, Debian package)
AC_DEFUN([BLC_NEED],
  [PKG_CHECK_MODULES([$1], [$2], [], [AC_MSG_ERROR([$2 is missing: install the Debian package $3])])])
BLC_NEED([PCRE2], [libpcre2-8], [libpcre2-dev])
BLC_NEED([ZSTD], [libzstd], [libzstd-dev])
BLC_NEED([ISAL], [libisal], [libisal-dev])
BLC_NEED([ARCHIVE], [libarchive], [libarchive-dev])
BLC_NEED([LZMA], [liblzma], [liblzma-dev])
BLC_NEED([CRYPTO], [libcrypto], [libssl-dev])
AC_CHECK_LIB([bz2], [BZ2_bzDecompress], [AC_SUBST([BZ2_LIBS], [-lbz2])],
  [AC_MSG_ERROR([libbz2 is missing: install the Debian package libbz2-dev])])
AC_CHECK_HEADER([uthash.h], [], [AC_MSG_ERROR([uthash.h is missing: install the Debian package uthash-dev])])
PKG_CHECK_MODULES([CMOCKA], [cmocka], [], [AC_MSG_WARN([make check needs the Debian package libcmocka-dev])])

AC_ARG_ENABLE([relay],
  [AS_HELP_STRING([--disable-relay], [leave out binlogconv-relay and libbinlogconv-live])])
have_relay=no
AS_IF([test "x$enable_relay" != xno],
  [PKG_CHECK_MODULES([MARIADB], [libmariadb libssl >= 3 libcrypto],
     [PKG_CHECK_MODULES([RELAY], [librabbitmq yaml-0.1 jansson libmicrohttpd libcrypto],
        [AC_CHECK_LIB([msgpuck], [mp_check], [have_relay=yes])], [:])], [:])
   AS_IF([test $have_relay = no],
     [missing="binlogconv-relay needs the Debian packages libmariadb-dev librabbitmq-dev libyaml-dev \
libjansson-dev libmicrohttpd-dev libssl-dev libmsgpuck-dev"
      AS_IF([test "x$enable_relay" = xyes], [AC_MSG_ERROR([$missing])], [AC_MSG_WARN([$missing])])])])
AM_CONDITIONAL([RELAY], [test $have_relay = yes])
dnl Its headers are not ours to warn about.
MARIADB_CFLAGS=`echo "$MARIADB_CFLAGS" | sed 's/-I/-isystem /g'`

AC_ARG_ENABLE([vector],
  [AS_HELP_STRING([--disable-vector], [build only the portable twins of the vector code])])
AS_IF([test "x$enable_vector" = xno], [AC_DEFINE([BLC_PORTABLE], [1], [Leave out the vector code.])])

for flag in -Wall -Wextra -Wshadow -Wvla -Wformat=2 -Wconversion -Wsign-conversion -Wmissing-prototypes \
    -Wstrict-prototypes -Wwrite-strings -Wundef -Werror=switch; do
  saved_CFLAGS=$CFLAGS
  CFLAGS="$CFLAGS -Werror $flag"
  AC_MSG_CHECKING([whether $CC accepts $flag])
  AC_COMPILE_IFELSE([AC_LANG_SOURCE([[int main(void) { return 0; }]])],
    [AC_MSG_RESULT([yes]); WARNING_CFLAGS="$WARNING_CFLAGS $flag"], [AC_MSG_RESULT([no])])
  CFLAGS=$saved_CFLAGS
done
AC_SUBST([WARNING_CFLAGS])

AC_CONFIG_FILES([Makefile binlogconv.pc binlogconv-live.pc])
AC_OUTPUT
