#encoding = #iree_encoding.encoding<operand_index = 0 : i64, op_type = matmul, element_types = [f32]>
#encoding1 = #iree_encoding.layout<[#iree_encoding.identity]>
#encoding2 = #iree_encoding.testing<>
#encoding3 = #iree_encoding.testing<layouts = [#iree_encoding.identity], original_element_type = f32>
#encoding4 = #iree_encoding.unknown
#map = affine_map<(d0, d1, d2) -> (d0, d1)>
#encoding5 = #iree_encoding.encoding<operand_index = 0 : index, op_type = conv, element_types = [f32], original_element_type = f16, user_indexing_maps = [#map], iteration_sizes = [?, 1, 2]>
module attributes {x.a = #encoding, x.b = #iree_encoding.identity, x.c = #iree_encoding.identity_resolver, x.d = #encoding1, x.f = #iree_encoding.packed_storage, x.g = #iree_encoding.padding<[0, ?]>, x.h = #iree_encoding.specialization_resolver<1>, x.i = #iree_encoding.specialized<1>, x.j = #iree_encoding.specialized<1, tensor<f32>>, x.k = #encoding2, x.l = #encoding3, x.m = #encoding4, x.n = #iree_encoding.unsupported_resolver, x.o = #encoding5} {
  func.func @f(%arg0: tensor<?xf32>, %arg1: index) {
    %0 = iree_encoding.set_encoding {tag} %arg0 encoding_dims{%arg1} : tensor<?xf32> -> tensor<?xf32, #encoding2>
    %1 = iree_encoding.unset_encoding {tag} %0 encoding_dims{%arg1} : tensor<?xf32, #encoding2> -> tensor<?xf32>{%arg1}
    %2 = iree_encoding.unset_encoding %0 : tensor<?xf32, #encoding2> -> tensor<?xf32>{%arg1}
    return
  }
}

