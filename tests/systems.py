"""Which tests need Linux, and why. Windows and macOS skip these, and run all the others."""

_LIBRARIES = "the stand-in driver is a Linux library, built by gcc"
_INSTALLS = "installs for Linux; tests/windows and tests/packaged install elsewhere"
_SHELL = "its stand-in programs are shell scripts"
_SYSTEM = "rehearses a Linux system, with its tools and paths"
_HOME = "works on a home or an environment that is laid out for Linux"
_PLAN = "gives a Linux machine file, whose plan is refused elsewhere"
_OPENSSL = "needs a shell, OpenSSL 3, and SSL_CERT_FILE as the store of certificates"

# Any test that uses one of these fixtures.
FIXTURES = {
    "_driver_libraries": _LIBRARIES,
    "_stocked_home": _INSTALLS,
    "namespaces": "needs Linux's user namespaces",
}

# Under tests/: a folder, or a file, which is then not even imported.
FILES = {
    "installing": _INSTALLS,
    "cli/test_terminal.py": "reads a Linux pseudo-terminal",
    "doctor/test_launchers.py": _HOME,
    "elevated/test_elevated.py": "asks for Linux's operations; tests/windows has Windows' own",
    "elevated/test_kernel_check.py": _SYSTEM,
    "environments/test_shell_variables.py": "on Windows it would change the real registry",
    "hardware/test_amd_and_intel.py": _SYSTEM,
    "hardware/test_detect.py": _SYSTEM,
    "hardware/test_driver_safety.py": _SYSTEM,
    "hardware/test_drivers.py": _SYSTEM,
    "hardware/test_legacy.py": _SYSTEM,
    "hardware/test_monitor.py": _LIBRARIES,
    "hardware/test_other_sensors.py": _SYSTEM,
    "jobs/test_wsl.py": _SHELL,
    "test_fuzz.py": "limits processor time with a signal, and feeds Linux's own parsers",
}

# Single tests of the other files.
TESTS = {
    "test_install_asks_first": _PLAN,
    "test_a_home_from_a_newer_release_is_left_alone": _PLAN,
    "test_an_nvcc_of_another_major_is_found": _SHELL,
    "test_certificates": _OPENSSL,
    "test_connections_share_one_look_up_and_check_the_certificate_against_the_name": _OPENSSL,
    "test_mirrors_already_set_for_pip_uv_and_conda": "writes uv's settings where Linux has them",
    "test_a_toolkit_that_comes_or_goes_later_reaches_pytorch": _HOME,
    "test_a_move_that_was_cut_short_is_finished_by_the_same_command": _HOME,
    "test_tensorflow_gets_links_to_every_cuda_library_and_a_path_to_ptxas": _HOME,
    "test_archives_merge_into_one_tree_and_keep_their_links": _HOME,
    "test_verify_has_a_plot_speeds_and_a_table": _SYSTEM,
    "test_a_path_that_is_no_python_is_bad_input": "names Linux's /bin/true",
    "test_a_dead_display_is_a_message_and_no_abort": "elsewhere the window would open",
    "test_a_missing_library_gets_the_command_that_installs_it": _SYSTEM,
    "test_data_files_are_listed_once_and_never_opened": "100,000 new files can take minutes",
    "test_a_home_is_listed_and_what_was_done_stays_done": _HOME,
    "test_uninstall_takes_back_what_a_home_put_outside": _HOME,
    "test_an_unfinished_run_keeps_its_lock_and_its_failure": _HOME,
    "test_settings_and_a_repair_record_open_whole": _HOME,
}


def why_linux(file, test="", fixtures=()):
    reasons = (FILES.get(file), FILES.get(file.partition("/")[0]), TESTS.get(test))
    return next(filter(None, (*reasons, *map(FIXTURES.get, fixtures))), None)
