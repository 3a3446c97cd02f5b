"""A build's sitecustomize. The compiler's flags name Python's folder, and are split at spaces."""

import re
import sys
import sysconfig

escaped, settings = re.sub(r"""([\s'"])""", r"\\\1", sys.prefix), sysconfig.get_config_vars()
for name in ("CC", "CXX", "CFLAGS", "LDSHARED", "LDCXXSHARED"):
    if name in settings:
        settings[name] = settings[name].replace(sys.prefix, escaped)
