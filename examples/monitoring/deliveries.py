"""Write deliveries.csv: two years of synthetic delivery times.

In September 2024, roadworks slow the routes from the harbour depot.
"""

import numpy as np
import pandas as pd

rng = np.random.default_rng(2024)
day = pd.date_range("2023-01-01", "2024-12-31").repeat(15)
depot = rng.choice(["airport", "centre", "harbour"], len(day))
distance, stops = rng.uniform(2, 40, len(day)).round(1), rng.integers(1, 12, len(day))
minutes = 25 + 1.6 * distance + 4 * stops + 6 * (depot == "centre") + rng.normal(0, 7, len(day))
minutes += 15 * ((depot == "harbour") & (day.to_period("M") == "2024-09"))
fuel = 1 + 0.09 * distance + rng.normal(0, 0.28, len(day))
routes = pd.DataFrame({"day": day, "depot": depot, "distance": distance, "stops": stops})
routes.assign(fuel=fuel.round(2), minutes=minutes.round(1)).to_csv("deliveries.csv", index=False)
