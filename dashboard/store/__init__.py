"""What the dashboard keeps: analyses with their tables, fits and links, and copies that can be made again."""

from dashboard.store.analyses import Store
from dashboard.store.cache import Cache
from dashboard.store.errors import DiskFull, NotFound, Unreadable
from dashboard.store.links import Links
from dashboard.store.records import Analysis, Damaged, FitRecord, Link

__all__ = ["Analysis", "Cache", "Damaged", "DiskFull", "FitRecord", "Link", "Links", "NotFound", "Store", "Unreadable"]
