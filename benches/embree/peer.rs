//! A terrain as quads in Embree 3, traced in coherent packets of 16 rays. It shades nothing and stores
//! nothing.

use std::ffi::{c_char, c_void};
use std::ptr::{null, null_mut};

use glam::Vec3;

pub const PACKET: usize = 16;

type Handle = *mut c_void;
type Lanes<T> = [T; PACKET];

/// Constants from Embree's headers.
const GEOMETRY_QUAD: u32 = 1;
const BUFFER_INDEX: u32 = 0;
const BUFFER_VERTEX: u32 = 1;
const FORMAT_UINT4: u32 = 0x5004;
const FORMAT_FLOAT3: u32 = 0x9003;
const CONTEXT_COHERENT: u32 = 1;

/// `RTCRayHit16`, whose first part is an `RTCRay16`.
#[repr(C, align(64))]
#[derive(Default)]
struct Packet {
    origin: [Lanes<f32>; 3],
    near: Lanes<f32>,
    direction: [Lanes<f32>; 3],
    time: Lanes<f32>,
    far: Lanes<f32>,
    mask_id_flags: [Lanes<u32>; 3],
    normal_u_v: [Lanes<f32>; 5],
    primitive_geometry_instance: [Lanes<u32>; 3],
}

/// -1 for each lane that is traced.
#[repr(C, align(64))]
struct Valid(Lanes<i32>);

/// `RTCIntersectContext`, with room for the field that some builds add.
#[repr(C)]
struct Context {
    flags: u32,
    filter: Handle,
    instance: u32,
    least_width: f32,
}

#[link(name = "embree3")]
unsafe extern "C" {
    fn rtcNewDevice(configuration: *const c_char) -> Handle;
    fn rtcNewScene(device: Handle) -> Handle;
    fn rtcNewGeometry(device: Handle, kind: u32) -> Handle;
    fn rtcSetNewGeometryBuffer(
        geometry: Handle,
        kind: u32,
        slot: u32,
        format: u32,
        stride: usize,
        count: usize,
    ) -> Handle;
    fn rtcCommitGeometry(geometry: Handle);
    fn rtcAttachGeometry(scene: Handle, geometry: Handle) -> u32;
    fn rtcCommitScene(scene: Handle);
    fn rtcIntersect16(valid: *const Valid, scene: Handle, context: *mut Context, packet: *mut Packet);
    fn rtcOccluded16(valid: *const Valid, scene: Handle, context: *mut Context, packet: *mut Packet);
}

/// An Embree scene, which is never freed.
pub struct Quads(Handle);

// SAFETY: Embree lets any number of threads trace a committed scene.
unsafe impl Sync for Quads {}

impl Quads {
    /// `points` are a square grid in reading order.
    pub fn new(points: &[Vec3]) -> Self {
        let side = points.len().isqrt() as u32;
        let firsts = (0..side - 1).flat_map(|row| (0..side - 1).map(move |column| row * side + column));
        let quads = Vec::from_iter(firsts.map(|first| [first, first + side, first + side + 1, first + 1]));
        // SAFETY: each buffer is checked, and is filled with as many items as it was made for.
        unsafe {
            let device = rtcNewDevice(null());
            let (scene, geometry) = (rtcNewScene(device), rtcNewGeometry(device, GEOMETRY_QUAD));
            let vertices =
                rtcSetNewGeometryBuffer(geometry, BUFFER_VERTEX, 0, FORMAT_FLOAT3, 12, points.len());
            let indices = rtcSetNewGeometryBuffer(geometry, BUFFER_INDEX, 0, FORMAT_UINT4, 16, quads.len());
            assert!(!vertices.is_null() && !indices.is_null(), "Embree has no room for the terrain");
            vertices.cast::<Vec3>().copy_from_nonoverlapping(points.as_ptr(), points.len());
            indices.cast::<[u32; 4]>().copy_from_nonoverlapping(quads.as_ptr(), quads.len());
            rtcCommitGeometry(geometry);
            rtcAttachGeometry(scene, geometry);
            rtcCommitScene(scene);
            Self(scene)
        }
    }

    /// Where each ray from `eye` first meets the terrain.
    pub fn hits(&self, eye: Vec3, directions: Lanes<Vec3>) -> Lanes<Option<Vec3>> {
        let far = self.trace(rtcIntersect16, [Some(eye); PACKET], directions);
        std::array::from_fn(|lane| far[lane].is_finite().then(|| eye + far[lane] * directions[lane]))
    }

    /// How many rays from `origins` along `direction` meet nothing.
    pub fn count_open(&self, origins: Lanes<Option<Vec3>>, direction: Vec3) -> usize {
        let far = self.trace(rtcOccluded16, origins, [direction; PACKET]);
        origins.iter().zip(far).filter(|(origin, far)| origin.is_some() && *far > 0.0).count()
    }

    /// Returns each ray's far end as Embree leaves it.
    fn trace(
        &self,
        query: unsafe extern "C" fn(*const Valid, Handle, *mut Context, *mut Packet),
        origins: Lanes<Option<Vec3>>,
        directions: Lanes<Vec3>,
    ) -> Lanes<f32> {
        let mut packet = Packet {
            origin: [0, 1, 2].map(|axis| origins.map(|origin| origin.unwrap_or_default()[axis])),
            direction: [0, 1, 2].map(|axis| directions.map(|direction| direction[axis])),
            far: [f32::INFINITY; PACKET],
            mask_id_flags: [[u32::MAX; PACKET], [0; PACKET], [0; PACKET]],
            primitive_geometry_instance: [[u32::MAX; PACKET]; 3],
            ..Packet::default()
        };
        let mut context =
            Context { flags: CONTEXT_COHERENT, filter: null_mut(), instance: u32::MAX, least_width: 0.0 };
        // SAFETY: the scene is committed, and the rest are laid out and aligned as Embree's headers have
        // them.
        unsafe {
            query(
                &Valid(origins.map(|origin| -i32::from(origin.is_some()))),
                self.0,
                &mut context,
                &mut packet,
            )
        };
        packet.far
    }
}
