# shellcheck shell=bash
# The part of main.sh for files, names and exit codes.

# [[1, 2], [0, 3]]
printf '%s\n' 0,0,1 0,1,2 1,1,3 >a.csv
printf '%s\n' 'weight;to;from' '1;1;1' '2;2;1' '3;2;2' >odd.csv
reading=(--dtype f32 --first-index 1 --shape 2x4 --edge-columns '3,2,1' --nodes positions
  --header yes --separator semicolon)
printf '%s\n' ann bob >people.txt
printf '%s\n' 70 80 >things.txt
python - <<'PYTHON'
import json, struct

header = json.dumps({
    "w": {"dtype": "F32", "shape": [1, 8], "data_offsets": [0, 32]},
    "bias": {"dtype": "F32", "shape": [1], "data_offsets": [32, 36]},
    "taps": {"dtype": "F32", "shape": [1, 1, 2, 2], "data_offsets": [36, 52]},
}).encode()
values = struct.pack("<13f", 1, 0, 2, 0, 3, 4, 5, 0, 9, 1, 0, 0, 10)
with open("model.safetensors", "wb") as file:
    file.write(struct.pack("<Q", len(header)) + header + values)
PYTHON

# put, promote, ls and rm
gives 'RECEIPT | {"name": "a", "format": "csr", "dtype": "f64", "shape": [2, 2], "batch": None,
  "entries": 3, "row_labels": None, "staged": False}' put a a.csv --wait --if-generation 0
triangle=$(last version)
refuses ABORTED GENERATION_MISMATCH put a odd.csv "${reading[@]}" --if-generation 0
gives 'RECEIPT' put moved a.csv
gives '{"staged": True, "dtype": "f32", "shape": [4, 2], "entries": 3}' \
  put moved odd.csv "${reading[@]}" --transpose --stage --if-generation "$(last generation)"
staged=$(last version)
gives "NAME | {'current': '$staged'}" \
  promote "moved@${staged:0:12}" --if-generation "$(last generation)"
gives '{"name": "moved"}' rm moved --if-generation "$(last generation)"
gives "[NAME | {'name': 'a', 'current': '$triangle'}]" ls
gives '[]' ls moved
echo 0,3,1 >gaps.csv
gives '{"nodes_without_edges": 2}' put gaps gaps.csv --nodes positions
gives '{"filter_shape": [1, 2, 2, 1], "shape": [1, 4]}' put taps model.safetensors --tensor taps

# describe and spy
gives 'VERSION | NAME | {"resident_bytes": int,
  "plans": [{"op": "none", "kernel": str, "bytes": int, "bytes_per_entry": float, "variant": int,
    "min_width": int, "max_width": int, "deterministic": bool, "convolution": bool,
    "pending": bool, "timed_width": int,
    "candidates": [{"kernel": str, "variant": int, "seconds": float, "bytes": int}, ...]}, ...],
  "structure": {"entries": 3, "explicit_zeros": 0, "shortest_row": 1, "median_row": 1,
    "longest_row": 2, "empty_rows": 0, "symmetry": "none",
    "picture": {"rows": 2, "columns": 2, "counts": [1, 1, 0, 1]}}}' describe a
gives 'VERSION | {"entries": 3}' describe "a@$triangle" --brief
gives '{"name": "a", "version": str, "output": "a.png", "width": 8, "height": 8}' \
  spy a -o a.png --size 8
gives '{"output": "b.png"}' spy a --output b.png
[[ $(head --bytes 4 a.png | tail --bytes 3) == PNG ]] || fail "spy wrote no PNG"

# get and convert
gives 'FILE | {"name": "a", "version": str, "format": "bsr", "dtype": "f32", "entries": 4}' \
  get a -o blocks.npz --block-shape 2x2 --dtype f32 --index-dtype i64
gives '{"format": "csc", "entries": 3}' get a --output csc.safetensors --format csc --drop-zeros
gives 'FILE | {"format": "coo", "entries": 3}' \
  convert blocks.npz coo.npz --format coo --drop-zeros --dtype f64 --index-dtype i32
gives '{"format": "bsr", "shape": [4, 2]}' \
  convert odd.csv odd.npz "${reading[@]}" --transpose --block-shape 2x2
gives '{"format": "dense", "shape": [1, 8]}' convert model.safetensors w.npy --tensor w
gives '{"entries": 3}' convert coo.npz a.mtx.gz
for file in csc.safetensors coo.npz a.mtx.gz; do
  gives "{'version': '$triangle'}" put b "$file"
done

# Labels
gives '{"row_labels": "text", "column_labels": "integer"}' \
  put bought a.csv --row-labels people.txt --column-labels things.txt
gives '{"label_files": ["rows.txt", "columns.txt"]}' \
  get bought -o bought.npz --row-labels rows.txt --column-labels columns.txt
[[ $(cat rows.txt columns.txt) == $'ann\nbob\n70\n80' ]] || fail "get wrote other labels"
gives '{"labels_left_out": 4}' get bought -o bought.npz
gives '{"row_labels": "text", "column_labels": "text"}' put knows a.csv --labels people.txt
gives '{"label_files": ["both.txt"]}' get knows -o knows.csv --labels both.txt
gives '{"label_files": ["both.txt"]}' convert knows.csv knows.npz --nodes labels \
  --save-labels both.txt
gives '{"label_files": ["rows.txt", "columns.txt"]}' convert knows.csv knows.npz --nodes bipartite \
  --save-row-labels rows.txt --save-column-labels columns.txt

# compress
gives '{"output": "pruned.safetensors", "input_bytes": int, "output_bytes": int,
  "compressed": [{"name": "w", "shape": [1, 8], "dtype": "f32", "pattern": "2:4",
    "layout": "dense", "axis": 1, "entries_before": 5, "entries_after": 4, "bytes_before": int,
    "bytes_after": int, "relative_error": 3 / 55**0.5, "largest_dropped": 3}],
  "left_alone": [{"name": str, "shape": list, "dtype": str, "reason": str}, ...],
  "unmatched": ["absent"], "labels_left_out": 0}' compress model.safetensors pruned.safetensors \
  --pattern 2:4 --prune magnitude --axis 1 --include w --include absent --exclude bias
gives '{"compressed": [{"layout": "plain"}]}' \
  compress pruned.safetensors packed.safetensors --pattern 2:4 --layout plain --include w
gives '{"compressed": [{"entries_after": 2}]}' compress w.npy large.npy --threshold 3
gives '{"compressed": [{"entries_after": 2, "largest_dropped": 1}]}' \
  compress odd.csv best.npz "${reading[@]}" --top-n 1
refuses INVALID_ARGUMENT OVERFULL_GROUP compress w.npy full.safetensors --pattern 2:4
gives '{"format": "2:4"}' put packed pruned.safetensors --tensor w --pattern 2:4
gives '{"format": "2:4"}' get packed -o mask.safetensors --format 2:4 --layout bitmask
gives '{"format": "2:4"}' convert mask.safetensors plain.safetensors --layout plain

# The options of every command, and the exit codes
gives '[NAME]' --server "$SPARSEWIRE_SERVER" --timeout 2m --no-failover ls bought
gives '[NAME]' ls bought --server "$SPARSEWIRE_SERVER" --timeout 2m --failover
exits 0 sparsewire --version
[[ $(<out.txt) =~ ^[0-9]+\.[0-9]+\.[0-9]+ ]] || fail "--version printed $(<out.txt)"
exits 0 sparsewire --help
for command in put get convert compress ls describe spy promote rm multiply conv2d topk solve \
  pagerank load info health; do
  exits 0 sparsewire "$command" --help
done
exits 0 sparsewire describe a
refuses NOT_FOUND NAME_NOT_FOUND describe absent
refuses NOT_FOUND VERSION_NOT_FOUND promote a@000000000000
refuses INVALID_ARGUMENT INVALID_NAME put 'no name' a.csv
echo nonsense >bad.mtx
refuses INVALID_ARGUMENT INVALID_FILE put bad bad.mtx
exits 2 sparsewire
exits 2 sparsewire describe --json
python "$HERE/match.py" '{"error": ERROR | {"code": "INVALID_ARGUMENT"}}' <err.txt ||
  fail "a bad command line gave $(<err.txt)"
