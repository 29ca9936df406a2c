"""Report sections."""

from genreg_core.report.section import Section

SECTIONS: tuple[Section, ...] = ()
