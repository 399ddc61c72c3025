#version 460
#extension GL_EXT_ray_tracing : require
#extension GL_EXT_buffer_reference : require
layout(buffer_reference) buffer Normals { vec4 normals[]; };
layout(push_constant) uniform Mesh { Normals mesh; };
layout(binding = 0) uniform accelerationStructureEXT scene;
layout(location = 0) rayPayloadInEXT vec3 colour;
void main() {
  traceRayEXT(scene, 0, 0xFF, 0, 0, 0, gl_WorldRayOriginEXT, 0.01, mesh.normals[gl_PrimitiveID].xyz, 100.0, 0);
}
