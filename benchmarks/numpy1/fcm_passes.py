"""Print the seconds that fuzzy-c-means takes, and its centres, as JSON: ROWS.npy CLUSTERS PASSES"""

import json
import sys
import time

import numpy as np
from fcmeans import FCM

rows, clusters, passes = np.load(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3])
FCM(n_clusters=clusters, max_iter=2).fit(rows)  # a warm-up, as the contestants in the main process have
model = FCM(n_clusters=clusters, max_iter=passes, random_state=0)
model.error = 0  # never stop early; the constructor refuses 0
started = time.perf_counter()
model.fit(rows)
print(json.dumps([time.perf_counter() - started, model.centers.tolist()]))
