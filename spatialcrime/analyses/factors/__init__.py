"""What is associated with this crime, and does that differ across the city? These are further views of `fit`."""

from spatialcrime.analyses.declaration import Kind
from spatialcrime.analyses.factors.views import city_wide, heat_map, local

KINDS = {
    "factors": Kind("What goes with it", city_wide, has_slider=True),
    "local": Kind("Where a factor matters most", local),
    "heat": Kind("Where the incidents are", heat_map),
}
