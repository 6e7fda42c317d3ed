"""Whether installed hooks really run. It reads each harness's settings, and never changes them."""

from kendex import lazy

lazy.defer_modules(__name__)
