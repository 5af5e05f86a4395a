# shellcheck shell=bash
# The part of main.sh for the commands that compute. It uses a, taps and bought, which
# catalog.sh has put.

dense x.mtx 2 1 1 10
dense ones.mtx 2 1 1 1
dense one.mtx 1 1 1
dense three.mtx 1 1 3
dense scales.mtx 2 1 1 2
dense biases.mtx 2 1 -200 0

# multiply and load. A x is (21, 30), and A^T x is (1, 32).
gives 'CALL | {"dtype": "f64", "shape": [2, 1], "batch": None, "values": [[21], [30]]}' \
  multiply a x.mtx
gives '{"values": [[0], [386]]}' multiply a x.mtx --transpose --alpha 2 --c ones.mtx --beta 1 \
  --scale-per-row scales.mtx --scale-per-column three.mtx --bias-per-row biases.mtx \
  --bias-per-column one.mtx --activation relu --dtype f64 --deterministic
gives '{"values": [[630]]}' multiply a x.mtx --gate reglu --pairing concatenated
gives '{"dtype": "c128", "values": [[[0, 1]], [[0, 32]]]}' multiply a x.mtx --adjoint --alpha 1i
gives '{"values": [["Infinity"], ["Infinity"]]}' multiply a x.mtx --alpha 1e308
gives 'CALL | {"output": "y.npy"}' multiply a x.mtx -o y.npy
gives '{"output": "y.npy"}' multiply a x.mtx --output y.npy
gives '{"stored": RECEIPT | {"name": "y"}}' multiply a y.npy --store-as y
gives '{"values": [[261], [270]]}' multiply a stored:y
refuses INVALID_ARGUMENT SHAPE_MISMATCH multiply a one.mtx
gives '{"name": "a", "version": str, "concurrency": 2, "connections": 1, "width": 3,
  "transpose": True, "seconds": float, "calls": int, "wrong_answers": 0, "failed_calls": 0,
  "refusals": int, "calls_per_second": float,
  "latency_seconds": {"mean": float, "p50": float, "p90": float, "p99": float, "max": float},
  "mean_queue_seconds": float, "mean_compute_seconds": float, "mean_batch_size": float,
  "calls_by_batch_size": dict, "calls_by_kernel": dict}' \
  load a --concurrency 2 --connections 1 --width 3 --transpose --duration 20ms

# conv2d, of the image [[1, 2, 3], [4, 5, 6]] by the taps [[1, 0], [0, 10]]
dense image.mtx 6 1 1 2 3 4 5 6
shapes=(--filter-size 2 --x-shape '1,2,3,1')
conv=(conv2d taps image.mtx "${shapes[@]}")
gives 'CALL | {"kind": "fprop", "dtype": "f32", "shape": [1, 1, 2, 1], "x_shape": [1, 2, 3, 1],
  "filter_shape": [1, 2, 2, 1], "y_shape": [1, 1, 2, 1], "values": [[[[51], [62]]]]}' "${conv[@]}"
gives '{"values": [[[[15], [26]]]]}' "${conv[@]}" --mode convolution --groups 1 --split-k 1
gives '{"values": [[[[61]]]]}' "${conv[@]}" --dilation 1,2
gives '{"values": [[[[40], [62]]]]}' "${conv[@]}" --stride 1,2 --padding 0,1 --output-size 1,2
gives '{"values": [[[[108], [746]]]]}' "${conv[@]}" --alpha 2 --c ones.mtx --beta 1 \
  --scale-per-row three.mtx --scale-per-column scales.mtx --bias-per-row one.mtx \
  --bias-per-column biases.mtx --activation relu --dtype f32
gives '{"output": "features.npy"}' "${conv[@]}" -o features.npy
gives '{"output": "features.npy"}' "${conv[@]}" --output features.npy
gives '{"stored": RECEIPT | {"filter_shape": [1, 2, 2, 1], "images_shape": [1, 1, 2, 1]}}' \
  "${conv[@]}" --store-as features
gives 'RECEIPT' put triple three.mtx --dtype f32
gives '{"values": [[[[153], [186]]]]}' conv2d triple features.npy --padding same
gives '{"kind": "dgrad", "values": [[[[1], [2], [0]], [[0], [10], [20]]]]}' \
  conv2d taps "${shapes[@]}" --kind dgrad --dy scales.mtx
gives '{"kind": "wgrad", "values": [[[[5], [8]], [[14], [17]]]]}' \
  "${conv[@]}" --kind wgrad --dy scales.mtx --dense-gradient

# topk
dense query.mtx 1 2 1 10
dense first.mtx 1 2 1 0
gives 'CALL | {"dtype": "f64", "ids": [[1, 0]], "scores": [[32, 1]]}' topk a query.mtx
gives '{"scores": [[30]]}' topk a query.mtx -k 1 --transpose
gives '{"ids": [[1]]}' topk a query.mtx --exclude first.mtx
gives '{"ids": [[0]]}' topk a query.mtx --allow first.mtx
gives '{"ids": [[1]]}' topk a query.mtx --min-score 2
gives 'CALL | FILE | {"entries": 2}' topk a query.mtx -o hits.npz
gives '{"output": "hits.npz"}' topk a query.mtx --output hits.npz
gives '{"stored": RECEIPT | {"entries": 3}}' topk a stored:a --store-as hits
gives '{"labels": [[80]], "scores": [[32]]}' \
  topk bought --query ann --query bob --weights 1,10 --exclude-label 70
gives '{"labels": [[70]]}' topk bought --query ann --query zed --skip-unknown --allow-label 70
printf '%s\n' 'day|who|weight' 'monday|bob|2' >asked.csv
matching=(--nodes bipartite --header yes --separator bar)
gives '{"query_labels": ["monday"], "scores": [[6]]}' topk bought asked.csv "${matching[@]}"
refuses INVALID_ARGUMENT UNKNOWN_LABEL topk bought --query zed

# solve
dense b.mtx 2 1 1 32
gives 'CALL | CONVERGED | {"dtype": "f64", "shape": [2, 1], "batch": None, "values": [[1], [10]]}' \
  solve a b.mtx --transpose --method bicgstab --preconditioner jacobi --rtol 1e-10 \
  --max-iterations 50 --x0 ones.mtx
gives '{"output": "u.npy"}' solve a b.mtx --adjoint --method bicgstab -o u.npy
gives '{"output": "u.npy"}' solve a b.mtx --method bicgstab --output u.npy
gives 'CALL | CONVERGED | {"stored": RECEIPT}' solve a b.mtx --method bicgstab --store-as u
refuses FAILED_PRECONDITION NOT_CONVERGED solve a b.mtx --max-iterations 1
gives '{"converged": False, "convergence": [{"stop": "max_iterations"}]}' \
  solve a b.mtx --max-iterations 1 --accept-unconverged

# pagerank. On a ring of three, with a damping of a half, a walk from one node spends 4/7 of its
# time there, and 2/7 at the next.
printf '%s\n' 0,1,1 1,2,1 2,0,1 >ring.csv
gives 'RECEIPT' put ring ring.csv
gives 'CALL | CONVERGED | {"dtype": "f64", "ids": [0, 2], "scores": [4 / 7, 2 / 7]}' \
  pagerank ring --seed 0 --transpose --damping 0.5 --tolerance 1e-10 --max-iterations 200 -k 2
gives '{"ids": [2, 0, 1], "scores": [0.75, 0.25, 0]}' \
  pagerank ring --seed 0 --seed 2 --weights 1,3 --damping 0
gives '{"output": "ranks.npy", "shape": [3]}' pagerank ring -o ranks.npy
gives '{"output": "ranks.csv"}' pagerank ring --output ranks.csv
gives 'CALL | CONVERGED | {"stored": RECEIPT | {"shape": [3]}}' \
  pagerank ring --seed 1 --store-as ranks
gives '{"ids": [1]}' pagerank ring --seeds stored:ranks --damping 0 -k 1
refuses FAILED_PRECONDITION NOT_CONVERGED pagerank ring --seed 0 --max-iterations 1
gives '{"converged": False}' pagerank ring --seed 0 --max-iterations 1 --accept-unconverged
printf '%s\n' ann bob cy >ring.txt
gives 'RECEIPT' put ring ring.csv --labels ring.txt
gives '{"labels": ["cy"]}' pagerank ring --seed cy --seed zed --skip-unknown -k 1
gives '{"stored": {"shape": [3], "row_labels": "text"}}' pagerank ring --seed cy --store-as ranks
gives '{"set_labels": ["monday"], "labels": [["bob"]]}' \
  pagerank ring --seeds asked.csv "${matching[@]}" -k 1
