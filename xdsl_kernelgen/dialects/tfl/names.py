"""The `tfl` ops of LiteRT. Written by `scripts/derive_op_tables.py`."""

# The results depend on the operands and attributes alone, and nothing else happens.
PURE_OPS = """
abs add add_n arg_max arg_min atan2 average_pool_2d batch_matmul batch_to_space_nd bitcast
bitwise_xor blockwise_dequantize blockwise_quantize broadcast_args broadcast_to bucketize cast ceil
complex_abs concatenation conv_2d conv_3d conv_3d_transpose cos cumsum densify depth_to_space
depthwise_conv_2d dequantize dilate div dynamic_update_slice elu embedding_lookup equal exp
expand_dims external_const fake_quant fill floor floor_div floor_mod fully_connected gather
gather_nd gelu greater greater_equal hard_swish imag l2_normalization leaky_relu less less_equal
local_response_normalization log log_softmax logical_and logical_not logical_or logistic
matrix_diag matrix_set_diag max_pool_2d maximum mean minimum mirror_pad mul neg no_value
non_max_suppression_v4 non_max_suppression_v5 not_equal one_hot pack pad padv2 pow prelu
pseudo_const pseudo_qconst pseudo_sparse_const pseudo_sparse_qconst quantize range rank real
reduce_all reduce_any reduce_max reduce_min reduce_prod relu relu6 relu_0_to_1 relu_n1_to_1 reshape
resize_bilinear resize_nearest_neighbor reverse_sequence reverse_v2 rfft2d right_shift round rsqrt
scatter_nd segment_sum select select_v2 shape sign sin slice softmax space_to_batch_nd
space_to_depth sparse_to_dense split split_v sqrt square squared_difference squeeze strided_slice
sub sum tanh tile topk_v2 transpose transpose_conv unique unpack unsorted_segment_max
unsorted_segment_min unsorted_segment_prod unsorted_segment_sum where yield zeros_like
""".split()

# Every other op: it has effects, runs other code, or does not say.
IMPURE_OPS = """
NumericVerify assign_variable basic_lstm bidirectional_sequence_lstm call_once control_node custom
custom_tf hashtable hashtable_find hashtable_import hashtable_size if lstm multinomial poly_call
random_standard_normal random_uniform read_variable svdf unidirectional_sequence_lstm
unidirectional_sequence_rnn var_handle while
""".split()
