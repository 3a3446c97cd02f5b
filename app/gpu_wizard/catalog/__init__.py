"""What the wizard knows: the Framework and Vendor interfaces, and the tables behind them."""

from gpu_wizard.catalog.catalog import Catalog, Table
from gpu_wizard.catalog.framework import ArchivePart, Framework
from gpu_wizard.catalog.inputs import Card, CheckSubject, PlanInputs, Situation
from gpu_wizard.catalog.vendor import Vendor
